# Where a command writes. Hydra's own logs and files are off: each trial records its settings itself.
out: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}

hydra:
  output_subdir: null
  run:
    dir: ${out}
  sweep:
    dir: ${out}
    subdir: ${hydra.job.num}
