#version 450
/* Triangles that cover the image, or with a size of 0 nothing. */
layout(push_constant) uniform Constants { float size; };

void main()
{
	int corner = gl_VertexIndex % 3;
	gl_Position = vec4(vec2(corner == 1 ? 3 : -1, corner == 2 ? 3 : -1) * size, 0, 1);
}
