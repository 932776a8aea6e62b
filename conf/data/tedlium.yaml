# Your own copy of TED-LIUM release 2 or 3, with its dictionary and text. Release 3 keeps its sets under legacy/.
root: ""  # must be given
train: train|legacy/train
dev: dev|legacy/dev
test: test|legacy/test
out_of_domain: https://www.openslr.org/resources/31/train-clean-5.tar.gz
lexicon: TEDLIUM.*.dic
lm_text: LM/*.en.gz
