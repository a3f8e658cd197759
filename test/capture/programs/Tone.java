import pinlane.Pinlane;

/** Gives the recorder the first two of three stereo samples, and then some that it must refuse. */
public final class Tone {
  public static void main(String[] args) {
    float[] samples = {0.25f, -0.25f, 0.5f, -0.5f, 1, 1};
    System.out.println(Pinlane.audio(samples, 2, 8000, 2) + " " + Pinlane.audio(samples, 2, 8000, 1));
  }
}
