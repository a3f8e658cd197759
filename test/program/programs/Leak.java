/** Takes three blocks through JNI, and frees none. */
public class Leak {
  static native void allocate(long bytes);

  public static void main(String[] words) {
    System.load(words[0]);
    for (int round = 0; round < 3; round++) allocate(4 << 20);
  }
}
