"""What a release is made of: the chart's generated files, and the folder dist/."""
