"""Printed numbers: are they arithmetically possible?"""
