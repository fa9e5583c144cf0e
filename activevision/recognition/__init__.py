"""Recognisers and the fusion of their detections: arrays in, values out."""
