# Any class of torch.optim, in a run that is not compiled: optimizer.name=RMSprop.
_target_: manyhead.optim.torch_optimizer.TorchOptimizer
name: ???
weight_decay: null  # null keeps the class's own default
kwargs: {}  # its other arguments, such as optimizer.kwargs.momentum=0.9
