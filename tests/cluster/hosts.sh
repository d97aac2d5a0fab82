# shellcheck shell=bash
# Three hosts on a bridge, made of namespaces. Each has its own network stack, name, processes and
# shared memory. This shell is their login node, `head`, and must be in namespaces of its own too.

hosts=(node1 node2 node3)
subnet=10.77.0

# Gives this shell a private /run, and a private view of the hosts' names.
make_head() {
  hostname head
  mount -t tmpfs tmpfs /run
  mount -t tmpfs tmpfs /dev/shm
  mkdir /run/{bin,etc,hosts,tmp}
  export PATH=/run/bin:$PATH HOME=/run/tmp TMPDIR=/run/tmp

  printf '%s\n' "127.0.0.1 localhost" "$subnet.254 head" >/run/etc/hosts
  printf '%s: files\n' passwd group hosts services protocols >/run/etc/nsswitch.conf
  mount --bind /run/etc/hosts /etc/hosts
  mount --bind /run/etc/nsswitch.conf /etc/nsswitch.conf

  ip link set lo up
  ip link add switch up type bridge
  ip address add "$subnet.254/24" dev switch
}

make_host() {
  local host=$1 number=${1#node}
  echo "$subnet.$number $host" >>/run/etc/hosts
  unshare --net --uts --ipc --pid --mount-proc --fork sleep infinity &
  await pgrep --parent $! --exact sleep >"/run/hosts/$host"
  ip link add "$host" up master switch type veth \
    peer name eth0 address "02:00:00:00:00:0$number" netns "$(<"/run/hosts/$host")"
  on "$host" "hostname $host && mount -t tmpfs tmpfs /dev/shm && mount -t sysfs sysfs /sys &&
              ip link set lo up && ip address add $subnet.$number/24 dev eth0 && ip link set eth0 up"
}

make_cluster() {
  make_head
  ln -s "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/on" /run/bin/on
  local host
  for host in "${hosts[@]}"; do make_host "$host"; done
}

# With `on`, all that two of the hosts send each other is lost without a word. Both still reach
# the head, so a launcher notices nothing.
cut_off() {
  local host
  for host in node1 node2; do bridge link set dev "$host" isolated "$1"; done
  on node1 "ip neighbour replace $subnet.2 lladdr 02:00:00:00:00:02 dev eth0"
  on node2 "ip neighbour replace $subnet.1 lladdr 02:00:00:00:00:01 dev eth0"
}

# pretend_card HOST STATE puts an RDMA port with no driver in that host's own view of /sys/class.
pretend_card() {
  local port=/sys/class/infiniband/card0/ports/1
  on "$1" "mount -t tmpfs tmpfs /sys/class && mkdir -p $port && echo '$2' >$port/state"
}
remove_card() { on "$1" "umount /sys/class"; }

# Two processors a node are declared whatever the machine has, so that six tasks always fit.
start_slurm() {
  mkdir /run/slurm
  export SLURM_CONF=/run/slurm/slurm.conf
  cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=head
SlurmUser=root
AuthType=auth/none
CredType=cred/none
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/%n
SlurmdPidFile=/run/slurm/%n.pid
SlurmdLogFile=/run/slurm/%n.log
SlurmctldLogFile=/run/slurm/head.log
TmpFS=/run/tmp/%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SlurmdParameters=config_overrides
LaunchParameters=use_interactive_step
SchedulerParameters=batch_sched_delay=0
KillWait=2
NodeName=node[1-3] CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
END
  echo CgroupPlugin=cgroup/v1 >/run/slurm/cgroup.conf
  slurmctld
  local host
  for host in "${hosts[@]}"; do
    mkdir "/run/slurm/$host" "/run/tmp/$host"
    on "$host" "SLURM_CONF=$SLURM_CONF slurmd"
  done
  await all_nodes_idle || { tail /run/slurm/*.log && false; }
}

all_nodes_idle() { [[ $(sinfo --noheader --format='%D %t') == "${#hosts[@]} idle" ]]; }

# Repeats a command until it succeeds, for a minute at most.
await() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2 && return 1; }
    sleep 0.1
  done
}
