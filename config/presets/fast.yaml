# For a slow computer or hundreds of shoots in view. It is less exact; see docs/figures.md.
/**:
  ros__parameters:
    settings_version: 1
    close_up: false
