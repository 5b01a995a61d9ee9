"""Who is in a study: the join, its checks, tasks, splits, confounds and the simulator."""
