"""`Machine`: a real object compared with a model, over random runs of commands."""
