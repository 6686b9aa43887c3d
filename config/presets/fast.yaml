# About half of the network's time, for a slow computer. Small shoots suffer; see docs/figures.md.
/**:
  ros__parameters:
    settings_version: 1
    input_size: 704
