import com.jogamp.opengl.GL;
import com.jogamp.opengl.GLAutoDrawable;
import com.jogamp.opengl.GLCapabilities;
import com.jogamp.opengl.GLEventListener;
import com.jogamp.opengl.GLProfile;
import com.jogamp.opengl.awt.GLJPanel;
import java.awt.Dimension;
import javax.swing.JFrame;
import javax.swing.SwingUtilities;

/** A Swing program that knows nothing of the recorder. Its panel shows the sliding bar of the examples. */
public final class Panel implements GLEventListener {
  private static final int WIDTH = 640, HEIGHT = 360, BAR = 40, FRAMES = 10;
  private volatile int frame;

  @Override
  public void display(GLAutoDrawable drawable) {
    GL gl = drawable.getGL();
    gl.glClearColor(0, 0, 0, 0);
    gl.glClear(GL.GL_COLOR_BUFFER_BIT);
    gl.glEnable(GL.GL_SCISSOR_TEST);
    gl.glScissor(20 * frame++, 0, BAR, HEIGHT / 2);
    gl.glClearColor(1, 0.6f, 0, 0.8f);
    gl.glClear(GL.GL_COLOR_BUFFER_BIT);
    gl.glDisable(GL.GL_SCISSOR_TEST);
  }

  @Override
  public void init(GLAutoDrawable drawable) {}

  @Override
  public void reshape(GLAutoDrawable drawable, int x, int y, int width, int height) {}

  @Override
  public void dispose(GLAutoDrawable drawable) {}

  public static void main(String[] args) throws Exception {
    GLCapabilities capabilities = new GLCapabilities(GLProfile.get(GLProfile.GL2));
    capabilities.setAlphaBits(8);
    GLJPanel panel = new GLJPanel(capabilities);
    Panel scene = new Panel();
    SwingUtilities.invokeAndWait(() -> {
      panel.addGLEventListener(scene);
      panel.setPreferredSize(new Dimension(WIDTH, HEIGHT));
      JFrame window = new JFrame();
      window.add(panel);
      window.pack();
      window.setVisible(true);
    });
    while (scene.frame < FRAMES) panel.display();
    System.exit(0);
  }
}
