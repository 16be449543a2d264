"""Two models for a study's `own_models`."""


def small_cnn(shape, classes):
    """A Keras model gets its input's shape and the number of classes. histobench scales and trains."""
    import keras
    from keras import layers

    return keras.Sequential(
        [
            keras.Input(shape),
            layers.Conv2D(16, 3, strides=2, activation="relu"),
            layers.BatchNormalization(momentum=0.8),
            layers.Conv2D(16, 3, strides=2, activation="relu"),
            layers.GlobalAveragePooling2D(),
            layers.Dense(classes, activation="softmax"),
        ]
    )


def logistic():
    """A scikit-learn estimator gets flat, unscaled rows."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
