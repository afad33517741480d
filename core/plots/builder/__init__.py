"""The plots of the Model tab."""
