package programs

// PromQL evaluates a query on Prometheus's engine. Only the test of the alerts needs it, so it is not among All.
var PromQL = Program{"promql", "prometheus", ".", 1}
