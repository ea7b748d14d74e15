# accelerate launch --config_file recipes/configs/accelerate_two_cpus.yaml recipes/sft.py
# Two processes on this machine's CPU, which talk through gloo on loopback.

compute_environment: LOCAL_MACHINE
# Without MPI, this is the only type for which accelerate starts more than one process.
distributed_type: MULTI_GPU
gpu_ids: "-1,-1"  # Hides any GPUs.
num_processes: 2
num_machines: 1
main_process_port: 0  # Any free port.
mixed_precision: "no"
use_cpu: false
