import concurrent.futures
import multiprocessing

if __name__ == "__main__":
    context = multiprocessing.get_context("fork")
    for name, make in (("Pool", lambda: context.Pool(1)), ("executor", lambda: concurrent.futures.ProcessPoolExecutor(1, context))):
        try:
            with make() as pool:
                print(name, list(pool.map(abs, [-1])))
        except Exception as error:
            print(name, type(error).__name__, error)
