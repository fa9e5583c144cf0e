"""ONVIF Profile S cameras."""
