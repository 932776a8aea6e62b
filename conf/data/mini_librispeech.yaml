# LibriSpeech (Panayotov, Chen, Povey and Khudanpur; CC BY 4.0), downloaded into the cache.
train: https://www.openslr.org/resources/31/train-clean-5.tar.gz
dev: https://www.openslr.org/resources/31/dev-clean-2.tar.gz
test: https://www.openslr.org/resources/12/test-clean.tar.gz
out_of_domain: https://www.openslr.org/resources/12/dev-other.tar.gz
lm_arpa: https://www.openslr.org/resources/11/3-gram.pruned.3e-7.arpa.gz
