// The scene's shaders. A line with the version comes before this, and one of the names below is defined.
#ifdef VULKAN
layout(push_constant) uniform Constants { vec4 place; };
#elif defined(VERTEX)
uniform vec4 place;
#endif

#if defined(VERTEX)
layout(location = 0) in vec2 corner;
layout(location = 0) out vec2 spot;
void main() {
	spot = corner * place.z + place.xy;
	gl_Position = vec4(spot, place.w, 1);
}
#elif defined(CULL)
layout(local_size_x = 1) in;
layout(std430, binding = 1) buffer Visible { uint visible[]; };
void main() { visible[gl_WorkGroupID.x] = gl_WorkGroupID.x; }
#elif defined(DEPTH)
void main() {}
#else
layout(location = 0) in vec2 spot;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D source;
void main() {
#if defined(RED)
	color = vec4(1, 0.2, 0.1, 1);
#elif defined(BLUE)
	color = vec4(0.1, 0.2, 1, 1);
#elif defined(COMPOSE)
	color = texture(source, spot * 0.5 + 0.5);
#else
	vec2 p = spot * 3.0;
	for (int i = 0; i < STEPS; i++)
		p += sin(p.yx * 1.3 + float(i)) * 0.3;
	color = texture(source, spot * 0.5 + 0.5) * 0.7 + vec4(sin(p) * 0.15 + 0.15, 0.15, 0.3);
#endif
}
#endif
