name: spinir
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Building
  - python=3.12
  - mako=1.4.1
  - meson=1.12.0
  - ninja=1.13.2
  - ccache=4.14
  - pkg-config=0.29.2
  - spirv-headers=1.4.350.0
  - spirv-tools=2026.2
  - cli11=2.7.2
  - nlohmann_json=3.12.0
  - libpng=1.6.59
  - zlib=1.3.2
  - libvulkan-headers=1.4.341.0
  - libvulkan-loader=1.4.341.0
  - libdrm=2.4.129
  - opencl-headers=2025.06.13
  # Testing
  - gtest=1.18.0
  - glslang=16.6.0
  - vulkan-validation-layers=1.4.341.0
  - cuda-nvcc-tools=13.0.88
  - ocl-icd=2.3.4
