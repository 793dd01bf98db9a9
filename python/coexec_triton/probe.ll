; Compiling this checks the settings, and the files that they name.
define amdgpu_kernel void @probe() {
  ret void
}
