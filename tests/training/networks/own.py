from histobench.methods.keras import Settings


def own(folder, body, parameters="shape"):
    """The settings of an own model whose function returns `body`."""
    file = folder / "mine.py"
    file.write_text(
        f"import keras\nfrom keras.layers import *\ndef build({parameters}):\n    return {body}\n"
    )
    return Settings(input="ch", file=file, function="build", learning_rate=0.01, epochs=1, batch_size=8)
