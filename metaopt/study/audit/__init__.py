"""Does an optimizer owe its results to where the optimum lies, or to how a problem is written?"""
