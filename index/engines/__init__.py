"""The engines that find the nearest vectors: FAISS on the CPU or a GPU, and Milvus."""
