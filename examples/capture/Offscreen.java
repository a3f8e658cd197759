import com.jogamp.newt.opengl.GLWindow;
import com.jogamp.opengl.GL;
import com.jogamp.opengl.GLAutoDrawable;
import com.jogamp.opengl.GLCapabilities;
import com.jogamp.opengl.GLEventListener;
import com.jogamp.opengl.GLProfile;
import pinlane.Pinlane;

/**
 * Draws a bar that slides over a clear background, into a texture that is larger than its window, and hands each
 * frame to the recorder. With the argument "window" it draws into the window, and makes no call to the recorder.
 */
public final class Offscreen implements GLEventListener {
  private static final int WIDTH = 640, HEIGHT = 360, BAR = 40, FRAMES = 30;

  private final boolean toWindow;
  private final int[] texture = new int[1], framebuffer = new int[1];
  private int frame;

  private Offscreen(boolean toWindow) {
    this.toWindow = toWindow;
  }

  @Override
  public void init(GLAutoDrawable drawable) {
    if (toWindow) return;
    GL gl = drawable.getGL();
    gl.glGenTextures(1, texture, 0);
    gl.glBindTexture(GL.GL_TEXTURE_2D, texture[0]);
    gl.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA8, WIDTH, HEIGHT, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, null);
    gl.glGenFramebuffers(1, framebuffer, 0);
    gl.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer[0]);
    gl.glFramebufferTexture2D(GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, GL.GL_TEXTURE_2D, texture[0], 0);
  }

  @Override
  public void display(GLAutoDrawable drawable) {
    GL gl = drawable.getGL();
    gl.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer[0]);
    gl.glDisable(GL.GL_SCISSOR_TEST);
    gl.glClearColor(0, 0, 0, 0);
    gl.glClear(GL.GL_COLOR_BUFFER_BIT);
    gl.glEnable(GL.GL_SCISSOR_TEST);
    gl.glScissor(frame++ * (WIDTH - BAR) / FRAMES, 0, BAR, HEIGHT / 2);
    gl.glClearColor(1, 0.6f, 0, 0.8f);
    gl.glClear(GL.GL_COLOR_BUFFER_BIT);
    if (!toWindow) Pinlane.record(texture[0]);
  }

  @Override
  public void reshape(GLAutoDrawable drawable, int x, int y, int width, int height) {}

  @Override
  public void dispose(GLAutoDrawable drawable) {}

  public static void main(String[] args) {
    // Without this, JOGL 2.3 cannot open a window on current Mesa.
    System.setProperty("jogl.disable.openglcore", "true");
    Offscreen scene = new Offscreen(args.length > 0 && args[0].equals("window"));
    GLCapabilities capabilities = new GLCapabilities(GLProfile.get(GLProfile.GL2));
    capabilities.setAlphaBits(8);
    GLWindow window = GLWindow.create(capabilities);
    window.addGLEventListener(scene);
    window.setSize(scene.toWindow ? WIDTH : WIDTH / 4, scene.toWindow ? HEIGHT : HEIGHT / 4);
    window.setVisible(true);
    while (scene.frame < FRAMES) window.display();
    window.destroy();
  }
}
