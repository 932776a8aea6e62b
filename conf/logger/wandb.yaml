kind: wandb
wer_points: 6
