# An encoder chosen from the space: vector, image, Discrete or Dict.
_target_: manyhead.nets.net.Net
name: auto
normalize: true  # standardise vectors by their running mean and spread
channels: auto  # of images: first, last, or auto for the shorter end
