"""A QEMU guest of Debian's kernel and busybox, which sees this machine's files read-only and runs the agent."""
import re
import shutil
import subprocess

from support import BUILD, FRAMELAB, arm

MODULES = ("virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci virtio_console 9pnet "
           "9pnet_virtio netfs fscache 9p virtio_dma_buf drm drm_shmem_helper drm_kms_helper virtio-gpu").split()
INIT = f"""#!/busybox sh
/busybox mkdir -p /proc /dev /host
/busybox mount -t proc none /proc
/busybox mount -t devtmpfs none /dev
for module in {" ".join(MODULES)}; do /busybox insmod /$module.ko; done
/busybox mount -t 9p -o trans=virtio,version=9p2000.L,ro,cache=loose,msize=512000 host /host
/busybox mount -t proc none /host/proc
/busybox mount -t sysfs none /host/sys
/busybox mount -t devtmpfs none /host/dev
/busybox mount -t tmpfs none /host/run
export PATH=/usr/bin:/bin TMPDIR=/run HOME=/run
exec /busybox chroot /host {FRAMELAB} agent --serial /dev/$(/busybox ls /dev | /busybox grep vport | /busybox tail -1)
"""


def kernel_files():
    folder = BUILD / "tests/kernel"
    if not list(folder.glob("boot/vmlinuz-*")):
        folder.mkdir(exist_ok=True)
        depends = subprocess.run(["apt-cache", "depends", "linux-image-amd64"], capture_output=True, text=True).stdout
        subprocess.run(["apt-get", "download", re.search(r"Depends: (\S+)", depends)[1]], cwd=folder, check=True)
        subprocess.run(["dpkg", "-x", next(folder.glob("*.deb")), folder], check=True)
    return folder


def qemu_command(folder):
    """Its agent is behind agent.sock in the folder that it is started in."""
    kernel, tree = kernel_files(), folder / "initramfs"
    tree.mkdir()
    for module in MODULES:
        shutil.copy(next(kernel.rglob(f"{module}.ko")), tree)
    shutil.copy("/bin/busybox", tree)
    (tree / "init").write_text(INIT)
    (tree / "init").chmod(0o755)
    subprocess.run("find . | cpio --quiet -o -H newc > ../initrd", shell=True, cwd=tree, check=True)
    return arm("qemu-system-x86_64", "-accel", "tcg", "-nic", "none", "-m", 1024, "-no-reboot", "-vga", "none",
               "-kernel", next(kernel.glob("boot/vmlinuz-*")), "-initrd", folder / "initrd",
               "-append", "console=ttyS0 quiet panic=-1", "-serial", "stdio",
               "-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap",
               "-device", "virtio-gpu-gl-pci,xres=800,yres=600", "-display", "sdl,gl=on",
               "-device", "virtio-serial", "-chardev", "socket,id=agent,path=agent.sock,server=on,wait=off",
               "-device", "virtserialport,chardev=agent")
