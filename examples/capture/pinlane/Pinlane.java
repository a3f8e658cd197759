package pinlane;

/** Hands OpenGL textures and sound to {@code pinlane record}. Copy this file as it is: the recorder knows it by its name. */
public final class Pinlane {
  private static final String LIBRARY = System.getenv("PINLANE_CAPTURE_LIBRARY");

  static {
    if (LIBRARY != null) System.load(LIBRARY);
  }

  private Pinlane() {}

  /**
   * Records a texture of the current context as the next frame, as pinlane_frame in pinlane.h does.
   *
   * @return 1 when it was taken, 0 when it was not or nothing is recording, and -1 when it cannot be recorded
   */
  public static int record(int texture) {
    return LIBRARY == null ? 0 : frame(texture);
  }

  /**
   * Records the first {@code frames * channels} of these interleaved samples, as pinlane_audio in pinlane.h does.
   *
   * @return 1 when they were taken, 0 when nothing is recording, and -1 when they cannot be recorded
   */
  public static int audio(float[] samples, int frames, int rate, int channels) {
    if ((long) frames * channels > samples.length) {
      throw new IllegalArgumentException(samples.length + " samples are fewer than " + frames + " times " + channels);
    }
    return LIBRARY == null ? 0 : samples(samples, frames, rate, channels);
  }

  private static native int frame(int texture);

  private static native int samples(float[] samples, int frames, int rate, int channels);
}
