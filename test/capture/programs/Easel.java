import pinlane.Pinlane;

/** Paints through the library that its first argument names: into a window, or with a second into a texture, with sound. */
public final class Easel {
  public static void main(String[] args) {
    System.load(args[0]);
    boolean asTexture = args.length > 1;
    int texture = open(asTexture);
    if (asTexture) Pinlane.audio(new float[] {0.25f, -0.5f}, 1, 8000, 2);
    for (int frame = 0; frame < 12; frame++) {
      paint(frame);
      if (asTexture) Pinlane.record(texture);
      else swap();
    }
    close();
  }

  private static native int open(boolean asTexture);

  private static native void paint(int frame);

  private static native void swap();

  private static native void close();
}
