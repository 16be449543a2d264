"""Printed numbers beside a study's: do they reproduce, and do they survive?"""
