configure_file(
  input: 'layer.json.in',
  output: 'VkLayer_framelab.json',
  configuration: {'VERSION': meson.project_version(), 'PLATFORM': inject_32_bit ? '$PLATFORM/' : ''},
  install_dir: private_folder / 'vulkan/implicit_layer.d',
)
