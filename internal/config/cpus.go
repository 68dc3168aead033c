package config

import (
	"errors"
	"fmt"
	"strings"
)

var cpuList = convert(func(c *Config) *[]int { return &c.CPUs }, "list", parseCPUs, func(cpus []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(cpus), "[]"), " ", ",")
})

// parseCPUs reads a list in taskset's form: "0,2,8-15:2".
func parseCPUs(text string) (cpus []int, err error) {
	const maxCPU = 1023 // the last that a cpu_set_t holds
	if text == "" {
		return nil, nil
	}
	for item := range strings.SplitSeq(text, ",") {
		span, stride, hasStride := strings.Cut(strings.TrimSpace(item), ":")
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		if !hasStride {
			stride = "1"
		}
		first, err1 := between(0, maxCPU, parseInteger)(from)
		last, err2 := between(first, maxCPU, parseInteger)(to)
		step, err3 := between(1, maxCPU, parseInteger)(stride)
		if errors.Join(err1, err2, err3) != nil {
			return nil, fmt.Errorf("%q is not a CPU or a range of them, such as 2 or 8-15", item)
		}
		for cpu := first; cpu <= last; cpu += step {
			cpus = append(cpus, cpu)
		}
	}
	return cpus, nil
}
