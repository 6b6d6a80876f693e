"""Times GCM on a million short strings in Spark, on one core, beside the built-in function.

Run it with `make bench-spark`. Each figure is the median of three passes, after one to warm up.
"""

import os
import statistics
import sys
import timeit

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

import combcrypt.spark

ROWS = 1_000_000
SECRET = bytes(16)


def rate(label: str, frame: DataFrame, column: Column) -> float:
    write = frame.select(column).write.format("noop").mode("overwrite")
    seconds = statistics.median(timeit.repeat(write.save, number=1, repeat=4)[1:])
    print(f"| {label} | {ROWS / seconds / 1e6:.2f} |", flush=True)
    return ROWS / seconds


def main() -> None:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    # The JVM and the Python worker inherit this, so they cannot overlap on two cores.
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
    }
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    frame = spark.range(ROWS).select(F.format_string("user%011d@example.com", "id").alias("email"))
    frame.cache().count()

    print(f"| GCM in Spark {spark.version} | Million rows a second |\n|---|---|")
    builtin = rate("`aes_encrypt`", frame, F.aes_encrypt("email", F.lit(SECRET)))
    sealed = combcrypt.spark.encrypt("email", lambda: combcrypt.Aead("aes-128-gcm", SECRET))
    ours = rate("`combcrypt.spark.encrypt`", frame, sealed)
    print(f"\nRatio: {ours / builtin:.2f}; the target is at least 3.")
    spark.stop()


if __name__ == "__main__":
    main()
