"""Published numbers: are they possible, do they reproduce, do they survive?"""
