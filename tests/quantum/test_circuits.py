from stressbench.quantum.circuits import draw


def test_drawing_names_each_feature_on_its_qubit():
    first, second = draw(3, layers=2).splitlines()
    assert first.count("RX(x0)") == first.count("RZ(x1)") == first.count("●") == 2
    assert second.count("RX(x2)") == second.count("RZ(0.00)") == 2
