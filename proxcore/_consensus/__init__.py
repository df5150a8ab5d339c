"""From a table to one nested tree: the stages behind ProximityClustering."""
