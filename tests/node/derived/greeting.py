class FilterModule:
    def filters(self):
        return {"greet": "hello {}".format}
