import pip._internal.commands.install  # importing: the time goes to `import pip.

print(pip.__name__)
