# aiNet and AVO, beside k-means. The labels give only the ARI and the class-by-cluster matrix.
name: clustering
task: clustering
datasets: [iris]  # aiNet needs gaps between its clusters, and finds none in wine
algorithms: [ainet, avo, kmeans]
search: {trials: 30}
