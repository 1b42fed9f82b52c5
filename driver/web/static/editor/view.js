export default function view(root) {}
