# Synthetic speech that ships in the package. Its WER is no benchmark.
train: tedasr://demo/train
dev: tedasr://demo/dev
test: tedasr://demo/test
out_of_domain: tedasr://demo/other
lm_text: tedasr://demo/text.txt.gz
