most = 10
