from statistics import NormalDist

for p in 1e-300, 1e-12, 0.001, 0.074, 0.075, 0.3, 0.5, 0.9, 0.99, 1 - 1e-15:
    print(NormalDist().inv_cdf(p), NormalDist(100, 15).inv_cdf(p))
