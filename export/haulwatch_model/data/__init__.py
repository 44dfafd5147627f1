"""From labelled footage and crops to training examples."""
