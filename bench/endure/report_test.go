package endure

import "testing"

func TestVerdictIgnoresTheFillingAndFindsALeak(t *testing.T) {
	var report Report
	for second := range int64(100) {
		report.Samples = append(report.Samples, Sample{
			Seconds: float64(second), Throughput: 1000, Disk: min(80+second, 100), Resident: 500 + second,
		})
	}
	report.Samples[60].Throughput, report.Samples[90].Disk = 250, 120
	report.conclude()
	v := report.Verdict
	if !v.Disk.Flat || v.Disk.Peak != 120 || v.Memory.Flat || v.Median != 1000 || v.Worst.Seconds != 60 {
		t.Errorf("%+v", v)
	}
}
