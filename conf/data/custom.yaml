# Only data.train is needed. Without dev and test, talks are held out from it.
train: ???
