//! Nearest neighbours and radius search, by tree and by brute force.

mod batches;
mod errors;
mod full_order;
mod metrics;
mod oracle;
mod radius;
mod ranking;
mod scales;
mod shapes;
mod shards;
mod sizes;
mod vectors;

use clamber_algorithms::KnnMethod;

const METHODS: [KnnMethod; 2] = [KnnMethod::Tree, KnnMethod::BruteForce];
