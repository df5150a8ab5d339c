"""The linked views. Each draws a scene, and turns the mouse into changes of the state."""
