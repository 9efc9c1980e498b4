subdir('compiler')
