"""A host's /proc and /sys files, for hardware and troubles that are not here."""
import os
import threading
import time

CPU = "sys/devices/system/cpu"
HEALTHY = {
    "proc/stat": lambda seconds: f"cpu  0 0 0 {int(seconds * 200)} 0 0 0 0 0 0",
    "proc/vmstat": "pswpin 500\npswpout 900",
    "proc/meminfo": "MemAvailable: 8388608 kB\nSwapTotal: 1024 kB",
    "proc/pressure/cpu": lambda seconds: f"some avg10=0.00 avg60=0.00 avg300=0.00 total={int(seconds * 250000)}",
    "proc/self/cgroup": "0::/job/step",
    "sys/fs/cgroup/job/cpu.max": "200000 100000",
    "sys/fs/cgroup/job/cpu.stat": "usage_usec 9\nthrottled_usec 777",
    f"{CPU}/cpufreq/policy0/scaling_cur_freq": "800000",
    f"{CPU}/cpufreq/policy1/scaling_cur_freq": "4200000",
    f"{CPU}/cpufreq/policy0/scaling_governor": "schedutil",
    f"{CPU}/cpu0/thermal_throttle/core_throttle_count": "12",
    "sys/class/hwmon/hwmon0/name": "nvme",
    "sys/class/hwmon/hwmon0/temp1_input": "99000",
    "sys/class/hwmon/hwmon1/name": "coretemp",
    "sys/class/hwmon/hwmon1/temp1_input": "55000",
    "sys/class/thermal/cooling_device0/type": "Fan",
    "sys/class/thermal/cooling_device0/cur_state": "1",
    "sys/class/thermal/cooling_device1/type": "Processor",
    "sys/class/thermal/cooling_device1/cur_state": "0",
    # 40 W, with a counter that wraps around every second, and a part that must not be added.
    "sys/class/powercap/intel-rapl:0/name": "package-0",
    "sys/class/powercap/intel-rapl:0/max_energy_range_uj": "40000000",
    "sys/class/powercap/intel-rapl:0/energy_uj": lambda seconds: int(seconds * 40e6) % 40000000,
    "sys/class/powercap/intel-rapl:0:0/name": "core",
    "sys/class/powercap/intel-rapl:0:0/energy_uj": lambda seconds: int(seconds * 30e6),
    "sys/class/power_supply/AC/type": "Mains",
    "sys/class/power_supply/AC/online": "1",
    "sys/class/power_supply/BAT0/type": "Battery",
    "sys/class/power_supply/BAT0/status": "Full",
    "sys/class/power_supply/mouse/type": "Battery",
    "sys/class/power_supply/mouse/scope": "Device",
    "sys/class/power_supply/mouse/status": "Discharging",
}


class FakeHost:
    """A value is a text, or a function of the seconds that have passed."""

    def __init__(self, root):
        self.root, self.files, self.start = root, dict(HEALTHY), time.monotonic()
        self.lock, self.is_over = threading.Lock(), threading.Event()
        self.change({})
        self.thread = threading.Thread(target=self._keep_time)
        self.thread.start()

    def _write(self, name, value):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = value(time.monotonic() - self.start) if callable(value) else value
        # In place and in one piece, as framelab keeps these files open.
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT)
        os.write(descriptor, f"{text}\n".ljust(120).encode())
        os.close(descriptor)

    def _keep_time(self):
        while not self.is_over.wait(0.004):
            with self.lock:
                for name, value in self.files.items():
                    if callable(value):
                        self._write(name, value)

    def change(self, files):
        with self.lock:
            self.files.update(files)
            for name, value in self.files.items():
                self._write(name, value)

    def close(self):
        self.is_over.set()
        self.thread.join()
